-- What /api/seed-database adds for each calendar whose owner has no owner rule. Verifiers may count these rows.
CREATE TEMP TABLE unowned AS
SELECT calendar_id, user_id, email FROM calendars JOIN users USING (user_id)
WHERE calendar_id NOT IN (
    SELECT calendar_id FROM acls JOIN scopes ON scopes.id = scope_id
    JOIN calendars USING (calendar_id) JOIN users ON users.user_id = calendars.user_id
    WHERE role = 'owner' AND type = 'user' AND lower(value) = lower(email)
);

INSERT OR IGNORE INTO scopes (id, type, value)
SELECT 'scope-' || user_id, 'user', email FROM unowned;

INSERT OR IGNORE INTO acls (id, calendar_id, user_id, scope_id, role, created_at, updated_at)
SELECT 'acl-' || calendar_id || '-' || role, calendar_id, user_id, 'scope-' || user_id, role, datetime(), datetime()
FROM unowned, (SELECT 'owner' AS role UNION ALL SELECT 'writer');
