overlay: 1.0.0
info: {title: Hides the deletion of notes, version: "2"}
actions:
  - target: $.paths['/notes/{id}'].delete
    update: {x-internal: true}
