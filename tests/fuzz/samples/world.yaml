version: 1
now: 2027-02-22T08:00:00Z
users:
  - email: ana@example.com
    name: Ana Ruiz
    timeZone: Europe/Madrid
    workingHours: 09:00-17:00
    settings: {defaultEventLength: 30, weekStart: 1}
    ics: ana.ics
    events:
      - &review {summary: Budget review, start: 2027-02-24 10:00, end: 2027-02-24 11:00, attendees: [ben@example.com]}
      - <<: *review
        id: series
        summary: Standup
        recurrence: [RRULE:FREQ=WEEKLY;COUNT=5, EXDATE:20270317T090000Z]
        attendees: [finance@example.com, {email: oak@example.com, optional: true}]
        reminders: {useDefault: false, overrides: [{method: popup, minutes: 5}]}
        conferenceData: {createRequest: {requestId: one}}
        exceptions:
          - {originalStartTime: 2027-03-03 10:00, status: cancelled}
          - {originalStartTime: 2027-03-10 10:00, start: 2027-03-10 12:00, end: 2027-03-10 13:00}
      - {summary: Visit, iCalUID: visit, start: 2027-03-05, organizer: kim@audit.example, attendees: ana@example.com}
  - email: ben@example.com
    timeZone: America/New_York
    scopes: [calendar.events]
    tokenExpires: 2027-03-01
    invitations: fromDomain
    acl: [{domain: example.com, role: reader}]
    events:
      - start: {dateTime: 2027-03-10T00:00:00Z}
        end: {dateTime: 2027-03-11T00:00:00, timeZone: UTC}
        eventType: outOfOffice
        outOfOfficeProperties: {autoDeclineMode: declineAllConflictingInvitations}
groups:
  - {email: finance@example.com, name: Finance, members: [ana@example.com, ben@example.com]}
rooms:
  - {email: oak@example.com, name: Oak, capacity: 6, bookableBy: finance@example.com, acl: {default: true, role: reader}}
calendars:
  - id: deadlines
    summary: Finance deadlines
    owner: ana@example.com
    subscribers: [finance@example.com]
    acl: [{group: finance@example.com, role: writer}]
    events:
      - {summary: Quarter close, start: 2027-03-31}
domains:
  - {name: example.com, outsiders: freeBusyReader}
