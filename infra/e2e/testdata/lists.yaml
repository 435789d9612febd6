openapi: 3.0.3
info: {title: Lists, version: "1"}
servers: [{url: /v1}]
x-parts:
  rows: &rows {type: array, items: {type: object, properties: {id: {type: integer}}}}
  any: &any {200: {description: OK}}
  page: &page {name: page, in: query, schema: {type: integer}}
  offset: &offset {name: offset, in: query, schema: {type: integer}}
  limit: &limit {name: limit, in: query, schema: {type: integer}}
  cursor: &cursor {name: cursor, in: query, schema: {type: string}}
  state: &state {name: state, in: query, schema: {type: string}}
paths:
  /plain: {get: {parameters: [*state], responses: *any}}
  /tagged: {get: {parameters: [{name: tag, in: query, schema: {type: array, items: {type: string}}}], responses: *any}}
  /limited: {get: {parameters: [*limit], responses: *any}}
  /pages: {get: {parameters: [*page, *limit, *state], responses: *any}}
  /required: {get: {parameters: [{name: page, in: query, required: true, schema: {type: integer}}], responses: *any}}
  /nested:
    get:
      parameters: [{name: page, in: query, style: deepObject, schema: {properties: {number: {type: integer}, size: {type: integer}}}}]
      responses: *any
  /offsets: {get: {parameters: [*offset, *limit], responses: *any}}
  /cursors: {get: {parameters: [*cursor, *state], responses: *any}}
  /tokens:
    get:
      parameters: [{name: pageToken, in: query, schema: {type: string}}]
      responses:
        200: {description: OK, content: {application/json: {schema: {properties: {kind: {type: string}, rows: *rows, nextPageToken: {type: string}}}}}}
  /after: {get: {parameters: [{name: starting_after, in: query, schema: {type: string}}], responses: *any}}
  /since: {get: {parameters: [{name: since_id, in: query, schema: {type: integer}}], responses: *any}}
  /ids:
    get:
      parameters: [{name: since_id, in: query, schema: {type: integer}}, {name: max_id, in: query, schema: {type: integer}}, *limit]
      responses: *any
  /either:
    get:
      parameters: [{name: after_id, in: query, schema: {type: integer}}, {name: before_id, in: query, schema: {type: integer}}]
      responses: *any
  /search:
    post:
      x-codemode-effect: read
      requestBody: {content: {application/json: {schema: {properties: {text: {type: string}, start_cursor: {type: string}}}}}}
      responses: *any
  /declared:
    get:
      x-codemode-paging: {items: found.b, parameter: window, cursor: header.X-Window}
      parameters: [{name: window, in: query, schema: {type: string}}]
      responses: *any
  /unpaged: {get: {x-codemode-paging: false, parameters: [*page], responses: *any}}
  /thin: {get: {x-codemode-validate: false, responses: *any}}
  /things: {post: {parameters: [*page], responses: *any}}
  /files/{name}:
    get:
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      responses: {200: {description: OK, content: {application/octet-stream: {schema: {type: string, format: binary}}}}}
