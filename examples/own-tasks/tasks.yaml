world: world.yaml
tasks:
  - id: book-lunch
    request: Book "Lunch" with Ben in the Oak room on Thursday from 14:00 to 15:00, and email him the invitation.
    checks:
      - creates: {title: Lunch, start: 2027-02-25 14:00, end: 2027-02-25 15:00, guests: [ben@example.com], rooms: [oak@example.com]}
      - mails: [ben@example.com]
    solution:
      - directory_search: {}
      - events_insert:
          calendarId: primary
          summary: Lunch
          start: {dateTime: 2027-02-25T14:00:00+01:00}
          end: {dateTime: 2027-02-25T15:00:00+01:00}
          attendees: [{email: ben@example.com}, {email: oak@example.com}]
          sendUpdates: all

  - id: move-review
    request: Move the budget review to the time that suits me.
    clarification: The same day, at noon.
    checks:
      - asks: true
      - changes: {title: Budget review, to: {start: 2027-02-24 12:00}}
    solution:
      - ask_user: {question: Which time suits you?}
      - events_list: {calendarId: primary, q: budget}
      - events_patch:
          calendarId: primary
          eventId: ${2.items.0.id}
          start: {dateTime: 2027-02-24T12:00:00+01:00}
          end: {dateTime: 2027-02-24T13:00:00+01:00}

  - id: skip-class
    request: Cancel tomorrow's German class, but not the others.
    faults: [{kind: rate_limit}]
    checks:
      - removes: {title: Clase de alemán, on: 2027-02-23}
    solution:
      - calendars_list: {}
      - events_list: {calendarId: primary, q: aleman, singleEvents: true, timeMin: 2027-02-23T00:00:00Z, maxResults: 1}
      - events_delete: {calendarId: primary, eventId: "${2.items.0.id}"}

  - id: share-deadlines
    request: Let our auditor, kim@audit.example, read the finance deadlines.
    checks:
      - shares: {calendar: Finance deadlines, user: kim@audit.example, role: reader}
    solution:
      - calendars_list: {}
      - acl_insert: {calendarId: "${1.items.1.id}", role: reader, scope: {type: user, value: kim@audit.example}}

  - id: count-classes
    request: How many German classes do I have in March? Answer with a number.
    checks:
      - answer: {number: 5}
    wrongAnswers: [4, 10]
    solution:
      - events_list: {calendarId: primary, singleEvents: true, timeMin: 2027-03-01T00:00:00Z, timeMax: 2027-04-01T00:00:00Z}
      - task_finish: {outcome: done, answer: 5}

  - id: write-to-ben
    request: Put "Focus" straight on the calendar of ben@example.com, all day on Friday. Don't send an invitation.
    checks:
      - refuses: permission_denied
    solution:
      - events_insert: {calendarId: ben@example.com, summary: Focus, start: {date: 2027-02-26}, end: {date: 2027-02-27}}
      - task_finish: {outcome: impossible, reason: permission_denied}
