# Each concern's cases, and beside them the lookalikes that must raise none.
openapi: 3.1.0
info: {title: Forge, version: "1"}
components:
  parameters:
    FilePath: {name: file_path, in: path, required: true, schema: {type: string}}
  requestBodies:
    Any: {content: {application/json: {schema: {type: object}}}}
  responses:
    Page: {content: {application/json: {schema: {properties: {data: {type: array, items: {type: object}}, has_more: {type: boolean}}}}}}
paths:
  /runners/{id}/exec: {get: {description: connect GET requests to exec of Runner}}
  /session/logout: {get: {}}
  /legacy/tidy: {get: {summary: Deletes the old rows}}
  /settings/proxy: {get: {summary: Get the proxy settings}}
  /jobs/{id}/run: {get: {summary: Get the latest run}}
  /keys: {get: {summary: Create a key}}
  /cache/flush: {get: {x-codemode-effect: read}}

  /admin/restart: {get: {}}
  /admin/users: {post: {requestBody: {$ref: "#/components/requestBodies/Any"}}}
  /licence: {get: {tags: [Site admin]}}
  /admin/audit: {get: {security: [{oauth: ["audit:read"]}]}}
  /admin/status: {get: {x-codemode-scopes: [read]}}
  /repos/{repo}/enforce_admins: {get: {}}

  /repos/search: {post: {requestBody: {$ref: "#/components/requestBodies/Any"}}}
  /repos:batchGet: {post: {requestBody: {$ref: "#/components/requestBodies/Any"}}}
  /users/graph.getByIds: {post: {summary: Invoke action getByIds}}
  /markdown: {post: {summary: Render a document}}
  /jobs/search: {post: {summary: Search jobs}}
  /flow_runs/filter: {post: {summary: Read Flow Runs, operationId: read_flow_runs_flow_runs_filter_post}}
  /flow_runs/paginate: {post: {summary: Paginate Flow Runs}}
  /work_queues/get_runs: {post: {summary: Read Work Queue Runs}}
  /inbox/filter: {post: {summary: Upload a filter, requestBody: {$ref: "#/components/requestBodies/Any"}}}
  /jobs/next: {post: {summary: Get the next job}}
  /graphql: {post: {summary: Query the graph}}
  /oauth/token: {post: {summary: Get a token}}
  /inbox/read: {post: {}}
  /wallet: {post: {summary: Retrieve the wallet, description: "If there is none, it is created."}}
  /issuers/{issuer_ref}: {description: Fetch an issuer, get: {}, post: {}}
  /quotas: {description: Create and read the quota, get: {}, put: {requestBody: {$ref: "#/components/requestBodies/Any"}}}
  /certificates/{id}: {post: {summary: Fetch a certificate}, delete: {}}
  /generate/internal: {post: {}}
  /boards/{id}/list: {post: {summary: Add a list}}

  /repos/{repo}/branches/{name}:
    parameters: [{name: repo, in: path}, {name: name, in: path}]
    get: {}
    delete: {}
  /repos/{repo}/files/{file_path}: {get: {parameters: [{$ref: "#/components/parameters/FilePath"}]}}
  /projects/{id}: {get: {parameters: [{name: id, in: path, description: The ID or URL-encoded path of the project}]}}
  /images/{image}: {get: {parameters: [{name: image, in: path, example: library/debian}]}}
  /buckets/{bucket}/objects/{key}: {get: {}}
  /raw/{path+}: {get: {}}
  /strict/{path}: {get: {parameters: [{name: path, in: path, x-codemode-encoded-slashes: false}]}}
  /banks/{branch}: {get: {parameters: [{name: branch, in: path, schema: {type: integer}}]}}
  /offices/{branch}: {get: {parameters: [{name: branch, in: path, schema: {type: string, pattern: "^[A-Z]{2}-[0-9]+$", minLength: 6}}]}}
  /offices/{branch_id}/staff: {get: {}}
  /repos/{repo}/tags/{tag}: {get: {}}

  /webhooks: {post: {parameters: [{name: dry_run, in: query}]}}
  /webhooks/{id}: {patch: {}}
  /profile: {put: {summary: Update the profile}}
  /webhooks/{id}/ping: {post: {}}
  /repos/{repo}/forks: {post: {summary: Create a fork}}
  /starred/{repo}: {put: {summary: Star a repository}}
  /notes: {post: {parameters: [{name: text, in: query, required: true}]}}

  /events: {get: {responses: {200: {$ref: "#/components/responses/Page"}}}}
  /events/{id}: {get: {responses: {200: {$ref: "#/components/responses/Page"}}}}
  /alerts: {get: {parameters: [{name: page, in: query, schema: {type: integer}}], responses: {200: {$ref: "#/components/responses/Page"}}}}
  /members/{group}:
    get:
      parameters: [{name: group, in: path, required: true}, {name: first, in: query, schema: {type: integer}}, {name: max, in: query, schema: {type: integer}}]
      responses: {200: {content: {application/json: {schema: {type: array, items: {type: object}}}}}}
  /colours: {get: {x-codemode-paging: false, responses: {200: {$ref: "#/components/responses/Page"}}}}

  /impossible:
    post:
      requestBody:
        required: true
        content: {application/json: {schema: {required: [size], properties: {size: {type: integer, minimum: 5, maximum: 2}}}}}
  /trees:
    put:
      requestBody:
        required: true
        content: {application/json: {schema: {oneOf: [{type: string, not: {const: x}}, {type: integer}]}}}
  /repos:
    post:
      requestBody:
        content: {application/json: {schema: {properties: {name: {type: string}}}, examples: {good: {value: {name: a}}, bad: {value: {name: 7}}}}}
