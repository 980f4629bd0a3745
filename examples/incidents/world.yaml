now: 2027-03-01T08:00:00Z  # a Monday. Madrid's clocks go forward on 28 March
users:
  - email: ana@example.com
    name: Ana Ruiz
    timeZone: Europe/Madrid
    events:
      - {summary: Lunch, start: 2027-03-04 13:00, end: 2027-03-04 14:00}
      - {summary: Hiring panel, start: 2027-03-04 16:00, end: 2027-03-04 17:00}
      - {summary: Board prep, start: 2027-03-05 09:00, end: 2027-03-05 10:00, attendees: [cal@example.com]}
      - {summary: Board meeting, start: 2027-03-05 11:00, end: 2027-03-05 13:00, attendees: [cal@example.com]}
  - email: ben@example.com
    name: Ben Ode
    timeZone: Europe/Madrid
    acl: [{domain: example.com, role: freeBusyReader}]
    events:
      - {summary: Supplier visit, start: 2027-03-04 12:00, end: 2027-03-04 13:00}
      - {summary: Workshop, start: 2027-03-04 14:00, end: 2027-03-04 15:00}
  - email: cal@example.com
    name: Cal Ito
    timeZone: Europe/London
    acl: [{domain: example.com, role: freeBusyReader}]
