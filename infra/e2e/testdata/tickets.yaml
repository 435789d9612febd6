openapi: 3.0.3
info: { title: Tickets, version: "1" }
servers: [url: "https://tickets.example/v1"]
x-codemode-approval: true
paths:
  /tickets/{id}:
    parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
    get:
      summary: Read a ticket
      responses: { "200": { description: OK } }
    patch:
      summary: Update a ticket
      requestBody:
        content:
          application/json: { schema: { type: object } }
      responses: { "200": { description: OK } }
    delete:
      summary: Delete a ticket
      responses: { "204": { description: Deleted } }
