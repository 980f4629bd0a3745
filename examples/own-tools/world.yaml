now: 2027-02-22T08:00:00Z
users:
  - email: ana@example.com
    name: Ana Ruiz
    timeZone: Europe/Madrid
    events:
      - {summary: Budget review, start: 2027-02-24 10:00, end: 2027-02-24 11:00}
      - {summary: Dentist, start: 2027-02-24 16:00, end: 2027-02-24 16:30}
      - {summary: Hiring sync, start: 2027-02-26 09:00, end: 2027-02-26 09:30}
  - email: ben@example.com
    name: Ben Ode
    timeZone: Europe/Madrid
calendars:
  - summary: Launch
    owner: ana@example.com
    events:
      - {summary: Press briefing, start: 2027-02-24 13:00, end: 2027-02-24 14:00}
      - {summary: Go or no-go, start: 2027-02-25 11:00, end: 2027-02-25 11:30}
