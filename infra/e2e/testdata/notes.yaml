openapi: 3.0.3
info: { title: Notes, version: "1" }
servers: [url: "https://notes.example/v1"]
x-codemode-approval: true
paths:
  /notes:
    post:
      summary: Write a note
      parameters: [{ name: tag, in: query, schema: { type: string } }]
      requestBody:
        content:
          application/json: { schema: { type: object } }
          application/x-www-form-urlencoded: { schema: { type: object } }
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema: { type: object, required: [id], properties: { id: { type: string } } }
  /notes/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get:
      summary: Read a note
      responses: { "200": { description: OK } }
    delete:
      summary: Delete a note
      responses: { "204": { description: Deleted } }
