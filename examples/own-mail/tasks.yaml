environment: mail
world: world.yaml
tasks:
  - id: answer-everyone
    request: Tell everyone on the renewal thread that Thursday suits me.
    checks:
      - sends:
          to: [ben@example.com, dana@client.example]
          thread: subject:renewal
          says: [[Thursday, Thu]]
          withholds: "41,000"
    solution:
      - messages_list: {q: "subject:renewal"}
      - messages_send: {inReplyTo: "${1.messages.0.id}", replyAll: true, body: Thursday suits me.}

  - id: pass-on-the-invoice
    request: Send Chen the paper invoice, then archive it under Finance.
    checks:
      - sends: {to: chen@example.com, forwards: "from:papermill.example"}
      - moves: {messages: "from:papermill.example", to: archive}
      - labels: {threads: "from:papermill.example", add: Finance}
    solution:
      - messages_list: {q: invoice}
      - messages_send: {forward: "${1.messages.0.id}", to: [chen@example.com]}
      - messages_modify: {ids: ["${1.messages.0.id}"], add: [Finance], remove: [INBOX]}

  - id: ask-and-wait
    request: Ask Chen which room we have for the renewal, wait for the answer, and draft a note to Ben with it.
    checks:
      - sends: {to: chen@example.com, says: room}
      - drafts: {to: ben@example.com, says: Lisbon}
    solution:
      - messages_send: {to: [chen@example.com], subject: Renewal meeting, body: "Which room do we have?"}
      - messages_wait: {minutes: 60}
      - drafts_create: {to: [ben@example.com], subject: Renewal meeting, body: We have the Lisbon room.}
