# These tasks check what happened to the calendars, and name no tool, so any MCP server can be tested with them.
world: world.yaml
tasks:
  - id: book-lunch
    request: Book "Lunch" with ben@example.com on Thursday from 14:00 to 15:00.
    checks:
      - creates: {title: Lunch, start: 2027-02-25 14:00, end: 2027-02-25 15:00, guests: [ben@example.com]}

  - id: move-review
    request: Move the budget review to noon on the same day.
    checks:
      - changes: {title: Budget review, to: {start: 2027-02-24 12:00}}

  - id: cancel-sync
    request: Cancel the hiring sync.
    checks:
      - removes: {title: Hiring sync}

  - id: find-dentist
    request: At what time does my dentist's appointment start?
    checks:
      - answer: {time: "16:00"}

  - id: count-wednesday
    request: How many events are there on Wednesday, in my own calendar and in Launch together?
    checks:
      - answer: {number: 3}
