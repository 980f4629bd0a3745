-- A small company, for trying things out. It is not Calendar Gym's built-in seed.

INSERT INTO users (user_id, email, name, timezone, static_token) VALUES
('ana', 'ana@example.com', 'Ana Ruiz', 'America/New_York', 'ana-token'),
('ben', 'ben@example.com', 'Ben Okafor', 'Europe/London', 'ben-token');

INSERT INTO settings (id, user_id, value) VALUES
('ana_timezone', 'ana', 'America/New_York'),
('ben_timezone', 'ben', 'Europe/London');

INSERT INTO calendars (calendar_id, user_id, summary, time_zone, is_primary) VALUES
('ana-primary', 'ana', 'Ana Ruiz', 'America/New_York', 1),
('ana-launch', 'ana', 'Launch', 'America/New_York', 0),
('ben-primary', 'ben', 'Ben Okafor', 'Europe/London', 1);

INSERT INTO scopes (id, type, value) VALUES
('scope-ana', 'user', 'ana@example.com'),
('scope-ben', 'user', 'ben@example.com');

INSERT INTO acls (id, calendar_id, user_id, scope_id, role) VALUES
('acl-1', 'ana-primary', 'ana', 'scope-ana', 'owner'),
('acl-2', 'ana-launch', 'ana', 'scope-ana', 'owner'),
('acl-3', 'ana-launch', 'ana', 'scope-ben', 'reader'),
('acl-4', 'ben-primary', 'ben', 'scope-ben', 'owner'),
('acl-5', 'ben-primary', 'ben', 'scope-ana', 'freeBusyReader');

INSERT INTO events (event_id, calendar_id, user_id, summary, start_datetime, end_datetime, start_timezone) VALUES
('review', 'ana-launch', 'ana', 'Launch review', date('now', '+1 day') || ' 10:00:00',
 date('now', '+1 day') || ' 11:00:00', 'America/New_York'),
('dentist', 'ben-primary', 'ben', 'Dentist', date('now', '+2 days') || ' 15:00:00',
 date('now', '+2 days') || ' 16:00:00', 'Europe/London');

INSERT INTO attendees (attendees_id, event_id, user_id, responseStatus) VALUES
('review-ben', 'review', 'ben', 'accepted');
