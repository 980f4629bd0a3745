now: 2027-02-22T08:00:00Z
users:
  - email: ana@example.com
    name: Ana Ruiz
    timeZone: Europe/Madrid
    events:
      - {summary: Budget review, start: 2027-02-24 10:00, end: 2027-02-24 11:00, attendees: [ben@example.com]}
  - {email: ben@example.com, name: Ben Ode, timeZone: Europe/Madrid}
mail:
  messages:
    - from: ben@example.com
      to: ana@example.com
      date: 2027-02-22 08:15
      subject: Wednesday's review
      body: I am at the dentist on Wednesday morning. Could we do the budget review at 15:00?
