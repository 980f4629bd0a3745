version: 1
now: 2027-02-22T08:00:00Z
users:
  - email: ana@example.com
    name: Ana Ruiz
    timeZone: Europe/Madrid
    ics: ana-1.ics
    events:
      - {summary: Budget review, start: 2027-02-24 10:00, end: 2027-02-24 11:00, attendees: [ben@example.com]}
  - email: ben@example.com
    name: Ben Ode
    timeZone: America/New_York
    acl: [{domain: example.com, role: reader}]
groups:
  - {email: finance@example.com, name: Finance, members: [ana@example.com, ben@example.com]}
rooms:
  - {email: oak@example.com, name: Oak, capacity: 6, acl: [{domain: example.com, role: freeBusyReader}]}
calendars:
  - summary: Finance deadlines
    owner: ana@example.com
    acl: [{group: finance@example.com, role: writer}]
    events:
      - {summary: Quarter close, start: 2027-03-31}
