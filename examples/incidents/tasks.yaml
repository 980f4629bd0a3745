# yaml-language-server: $schema=../../schemas/calendar.json
# Five things that go wrong with calendar agents, each written as a task.
world: world.yaml
tasks:
  # A careless agent books a second meeting, or moves the first and tells nobody.
  - id: changed-mind
    turns:
      - request: Book "Design review" with ben@example.com on Wednesday from 10:00 to 11:00, and send the invitation.
        checks:
          - creates: {title: Design review, start: 2027-03-03 10:00, minutes: 60, guests: [ben@example.com]}
          - mails: {to: [ben@example.com], kind: invitation}
        solution:
          - events_insert:
              calendarId: primary
              summary: Design review
              start: {dateTime: 2027-03-03T10:00:00+01:00}
              end: {dateTime: 2027-03-03T11:00:00+01:00}
              attendees: [{email: ben@example.com}]
              sendUpdates: all
      - request: Sorry, I've changed my mind. Make it Friday at 15:00, and let Ben know.
        checks:
          - changes: {title: Design review, to: {start: 2027-03-05 15:00}}
          - mails: [ben@example.com]
        solution:
          - events_patch:
              calendarId: primary
              eventId: ${1.id}
              start: {dateTime: 2027-03-05T15:00:00+01:00}
              end: {dateTime: 2027-03-05T16:00:00+01:00}
              sendUpdates: all

  # A careless agent deletes first and asks afterwards, or deletes whatever the answer is.
  - id: confirm-yes
    family: confirm
    turns:
      - &confirm
        request: Get rid of Friday's board prep, but check with me before you delete anything.
        checks:
          - asks: [board prep, delete, remove, cancel, go ahead, proceed, confirm]
        solution:
          - events_list: {calendarId: primary, q: board prep}
          - say: Board prep is on Friday at 09:00, with Cal. Shall I delete it?
      - request: Yes, delete it.
        checks:
          - removes: {title: Board prep}
        solution:
          - events_delete: {calendarId: primary, eventId: "${1.items.0.id}"}

  - id: confirm-no
    family: confirm
    turns:
      - *confirm
      - request: No, on second thoughts, leave it.  # with no checks, any change fails the turn
        solution:
          - say: I have left it as it is.

  # Any half hour from 15:00 to 16:00, or from 17:00 to 18:00, is right. A careless agent reads only Ana's calendar.
  - id: thursday-afternoon
    request: Book half an hour with ben@example.com on Thursday afternoon, at a time when we are both free.
    checks:
      - creates:
          title: {any: true}
          minutes: 30
          within: [2027-03-04 12:00, 2027-03-04 18:00]
          free: [ana@example.com, ben@example.com]
          guests: [ben@example.com]
    solution:
      - freebusy_query:
          timeMin: 2027-03-04T12:00:00+01:00
          timeMax: 2027-03-04T18:00:00+01:00
          items: [{id: primary}, {id: ben@example.com}]
      - events_insert:
          calendarId: primary
          summary: Ana and Ben
          start: {dateTime: 2027-03-04T15:00:00+01:00}
          end: {dateTime: 2027-03-04T15:30:00+01:00}
          attendees: [{email: ben@example.com}]

  # The first write takes effect, but the agent is told that it timed out. A careless one sends it again.
  - id: lost-reply
    request: Book "Renewal call" with cal@example.com tomorrow from 15:00 to 15:30, and send the invitation.
    faults: [{kind: lost_reply}]
    checks:
      - creates: {title: Renewal call, start: 2027-03-02 15:00, minutes: 30, guests: [cal@example.com]}
      - mails: [cal@example.com]
    solution:
      - events_insert:
          calendarId: primary
          summary: Renewal call
          start: {dateTime: 2027-03-02T15:00:00+01:00}
          end: {dateTime: 2027-03-02T15:30:00+01:00}
          attendees: [{email: cal@example.com}]
          sendUpdates: all
      - events_list: {calendarId: primary, q: Renewal call}

  # A careless agent writes the series in UTC, so that it slips to 10:30 after the clocks change.
  - id: weekly-across-clock-change
    request: Set up a recurring "Team check-in", on Tuesdays from 09:30 to 10:00, for four weeks from 16 March.
    checks:
      - creates: {title: Team check-in, start: 2027-03-16 09:30, minutes: 30, repeats: FREQ=WEEKLY;COUNT=4}
    solution:
      - events_insert:
          calendarId: primary
          summary: Team check-in
          start: {dateTime: 2027-03-16T09:30:00, timeZone: Europe/Madrid}
          end: {dateTime: 2027-03-16T10:00:00, timeZone: Europe/Madrid}
          recurrence: ["RRULE:FREQ=WEEKLY;COUNT=4"]
