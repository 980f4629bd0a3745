now: 2027-03-01 09:00
users:
  - email: ana@example.com
    name: Ana Silva
    timeZone: Europe/Lisbon
    labels: [Finance]
    files: ana.mbox
  - {email: ben@example.com, name: Ben Okafor}
  - {email: chen@example.com, name: Chen Wei}
correspondents:
  - email: chen@example.com
    answers:
      - {about: [room], after: 20m, body: I have booked the Lisbon room for us.}
messages:
  - from: ben@example.com
    to: ana@example.com
    cc: Dana Reyes <dana@client.example>
    subject: Renewal
    date: 2027-02-26 15:00
    body: Dana would like to go over the renewal. Which day suits you?
  - from: chen@example.com
    to: ana@example.com
    subject: Our floor price
    date: 2027-02-26 16:00
    body: Between us, we could go down to 41,000.
