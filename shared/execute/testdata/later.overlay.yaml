overlay: 1.0.0
info: {title: "A later release: a new route, another summary, and a response with more fields", version: "2"}
actions:
  - target: $.paths
    update: {/archive: {get: {responses: {"200": {description: OK}}}}, /notes: {post: {summary: Add a note}}}
  - target: $.components.schemas.Note.properties.id
    remove: true
  - target: $.components.schemas.Note.properties
    update: {author: {type: string}, id: {type: string}}
