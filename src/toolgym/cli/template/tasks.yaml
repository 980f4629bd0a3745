# yaml-language-server: $schema=tasks.schema.json
version: 1
environment: .
tasks:
  - id: close-printer
    request: The printer works again. Close its ticket.
    checks:  # any other change fails the task
      - changes: {in: tickets, id: T-1, to: {status: closed}}
    solution:
      - search_tickets: {text: printer}
      - update_ticket: {id: "${1.items.0.id}", status: closed}
  - id: count-open
    request: How many tickets are open?
    checks:
      - answer: {number: 2}
    solution:
      - search_tickets: {}
      - task_finish: {outcome: done, answer: 2}
