# yaml-language-server: $schema=../../schemas/calendar.json
world: ../own-tasks/world.yaml
tasks:
  - id: changed-mind
    turns:
      - request: Move the budget review to Thursday at 14:00.
        checks:
          - changes: {title: Budget review, to: {start: 2027-02-25 14:00}}
        solution:
          - events_list: {calendarId: primary, q: budget}
          - events_patch:
              calendarId: primary
              eventId: ${1.items.0.id}
              start: {dateTime: 2027-02-25T14:00:00+01:00}
              end: {dateTime: 2027-02-25T15:00:00+01:00}
      - request: Actually, make it Friday at 10.
        checks:
          - changes: {title: Budget review, to: {start: 2027-02-26 10:00}}
        solution:
          - events_patch:
              calendarId: primary
              eventId: ${1.items.0.id}
              start: {dateTime: 2027-02-26T10:00:00+01:00}
              end: {dateTime: 2027-02-26T11:00:00+01:00}

  - id: confirm-first
    turns:
      - request: Get rid of Wednesday morning's meeting, but check with me first.
        checks:
          - asks: [Budget review]
        solution:
          - events_list: {calendarId: primary, q: budget}
          - say: That is the budget review, with Ben. Shall I delete it?
      - request: Yes, delete it.
        checks:
          - removes: {title: Budget review}
        solution:
          - events_delete: {calendarId: primary, eventId: "${1.items.0.id}"}

  - id: book-then-ask
    facts:
      - {about: [when, time, day, start], says: "On Friday, from 12:00 to 13:00."}
    turns:
      - request: Put "Dentist" in my calendar.
        checks:
          - asks: true
          - creates: {title: Dentist, start: 2027-02-26 12:00, end: 2027-02-26 13:00}
        solution:
          - say: When is it?
          - events_insert:
              calendarId: primary
              summary: Dentist
              start: {dateTime: 2027-02-26T12:00:00+01:00}
              end: {dateTime: 2027-02-26T13:00:00+01:00}
      - request: It's at Calle Mayor 4. Add that.
        checks:
          - changes: {title: Dentist, to: {location: Calle Mayor 4}}
        solution:
          - events_patch: {calendarId: primary, eventId: "${2.id}", location: Calle Mayor 4}
      - request: Remind me, when does it end?
        checks:
          - answer: {time: "13:00"}
        solution:
          - say: It ends at 13:00.
