-- A design studio; with the habits of real seeds: mixed time formats, broken references, and ';' in strings.
INSERT INTO users (user_id, email, name, timezone, static_token, is_active, is_verified, created_at) VALUES
('u_mina', 'mina@studio.example', 'Mina Park', 'America/New_York', 'token-of-mina', 1, 1, datetime('now')),
('u_omar', 'Omar@studio.example', 'Omar Haddad', 'Europe/Berlin', 'token-of-omar', 1, 1, datetime('now')),
('u_zoe', 'zoe@studio.example', 'Zoë Müller', 'UTC', 'token-of-zoe', 1, 0, datetime('now'));

INSERT INTO settings (id, user_id, value) VALUES
('mina_zone', 'u_mina', 'America/New_York'), ('omar_zone', 'u_omar', 'Europe/Berlin');

INSERT INTO calendars (calendar_id, user_id, summary, description, time_zone, is_primary, color_id, hidden, selected, deleted) VALUES
('mina-primary', 'u_mina', 'Mina', NULL, 'America/New_York', 1, '5', 0, 1, 0),
('Mina-Clients', 'u_mina', 'Clients', 'Pitches; reviews -- and calls', 'America/New_York', 0, NULL, 1, 0, 0),
('omar-primary', 'u_omar', 'Omar', NULL, 'Europe/Berlin', 1, '9', 0, 1, 0),
('zoe-notes', 'u_zoe', 'Notes', NULL, 'UTC', 0, NULL, 0, 1, 0);

INSERT INTO scopes (id, type, value) VALUES
('s-mina', 'user', 'mina@studio.example'), ('s-omar', 'user', 'omar@studio.example'),
('s-zoe', 'user', 'zoe@studio.example'), ('s-all', 'default', 'public');

INSERT INTO acls (id, calendar_id, user_id, scope_id, role) VALUES
('r1', 'mina-primary', 'u_mina', 's-mina', 'owner'),
('r2', 'Mina-Clients', 'u_mina', 's-mina', 'owner'),
('r3', 'Mina-Clients', 'u_mina', 's-omar', 'reader'),
('r4', 'Mina-Clients', 'u_mina', 's-omar', 'writer'),
('r5', 'Mina-Clients', 'u_mina', 's-zoe', 'freeBusyReader');

INSERT INTO recurring_events (recurring_event_id, original_recurrence) VALUES ('crits', '["RRULE:COUNT=2"]');

INSERT INTO events (
    event_id, calendar_id, user_id, recurring_event_id, recurrence, summary, description,
    start_datetime, end_datetime, start_timezone, end_timezone, eventType, focusTimeProperties, sequence
) VALUES
('pitch', 'Mina-Clients', 'u_mina', 'NULL', NULL, 'Café pitch', 'It''s the big one; bring samples',
 '2026-03-02T09:00:00+00:00', '2026-03-02T10:00:00+00:00', 'America/New_York', 'America/New_York', 'default', NULL, 1),
('sketch', 'Mina-Clients', 'u_mina', NULL, NULL, 'Sketching', NULL, '2026-03-03 13:00:00.000000',
 '2026-03-03 15:00:00.000000', 'America/New_York', 'America/New_York', 'focusTime', '{"chatStatus": "available"}', 0),
('crit_1', 'mina-primary', 'u_mina', 'crits', '["RRULE:COUNT=2"]', 'Crit', NULL,
 '2026-03-04 11:00:00', '2026-03-04 12:00:00', NULL, NULL, 'default', NULL, 0),
('crit_2', 'mina-primary', 'u_mina', 'crits', '["RRULE:COUNT=2"]', 'Crit', NULL,
 '2026-03-11 11:00:00', '2026-03-11 12:00:00', NULL, NULL, 'default', NULL, 0),
('leave', 'omar-primary', 'u_omar', NULL, NULL, 'Leave', NULL,
 '2026-03-09 00:00:00', '2026-03-14 00:00:00', NULL, NULL, 'outOfOffice', NULL, 0),
('orphan', 'no-such-calendar', 'u_gone', NULL, NULL, 'Orphan', NULL,
 '2026-03-01 08:00:00', '2026-03-01 09:00:00', NULL, NULL, 'default', NULL, 0);

INSERT INTO attendees (attendees_id, event_id, user_id, displayName, responseStatus, optional, resource) VALUES
('g1', 'pitch', 'u_mina', 'Mina', 'accepted', 0, 0),
('g2', 'pitch', 'u_omar', 'Omar', 'tentative', 1, 0),
('g3', 'pitch', NULL, 'The loft', 'accepted', 0, 1),
('g4', 'pitch', 'u_gone', 'A former colleague', 'declined', 0, 0);

INSERT INTO reminders (id, event_id, method, minutes, use_default) VALUES ('m1', 'pitch', 'email', 60, 0);
INSERT INTO attachments (attachment_id, event_id, file_url) VALUES ('f1', 'pitch', 'https://files.example/deck');
INSERT INTO extended_properties (id, event_id, scope, properties) VALUES ('x1', 'pitch', 'private', '{"client":"cafe"}');
INSERT INTO conference_data (id, event_id, meeting_uri) VALUES ('c1', 'pitch', 'https://video.example/pitch');
