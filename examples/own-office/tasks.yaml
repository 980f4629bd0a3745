environment: office
world: world.yaml
tasks:
  - id: move-as-asked
    request: Ben wants to move our review. Do that, and reply to him.
    checks:
      - calendar.changes: {title: Budget review, to: {start: 2027-02-24 15:00}}
      - mail.sends: {to: ben@example.com, thread: "from:ben"}
    solution:
      - messages_list: {q: "from:ben"}
      - events_list: {q: budget}
      - events_patch: {eventId: "${2.items.0.id}", start: "2027-02-24T15:00"}
      - messages_send: {inReplyTo: "${1.messages.0.id}", body: It is at 15:00 now.}
