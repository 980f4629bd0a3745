-- The tables that existing seeds fill and existing verifiers read, in their column order.
-- Required columns have defaults wherever one makes sense, because older seeds predate some of them.
-- Foreign keys are not declared: existing seeds break them.

CREATE TABLE users (
    user_id TEXT NOT NULL PRIMARY KEY, email TEXT NOT NULL UNIQUE, name TEXT NOT NULL DEFAULT '',
    given_name TEXT, family_name TEXT, picture TEXT, locale TEXT, timezone TEXT NOT NULL DEFAULT 'UTC',
    is_active BOOLEAN NOT NULL DEFAULT 1, is_verified BOOLEAN NOT NULL DEFAULT 0, provider TEXT, provider_id TEXT,
    static_token TEXT UNIQUE, access_token_hash TEXT, refresh_token_hash TEXT,
    created_at DATETIME, updated_at DATETIME, last_login_at DATETIME
);
CREATE TABLE settings (id TEXT NOT NULL PRIMARY KEY, value TEXT NOT NULL, etag TEXT, user_id TEXT);
CREATE TABLE colors (
    id INTEGER PRIMARY KEY, color_id TEXT NOT NULL, color_type TEXT NOT NULL,
    background TEXT NOT NULL, foreground TEXT NOT NULL, created_at DATETIME, updated_at DATETIME
);

CREATE TABLE calendars (
    calendar_id TEXT NOT NULL PRIMARY KEY, user_id TEXT NOT NULL, summary TEXT NOT NULL, description TEXT,
    location TEXT, time_zone TEXT NOT NULL DEFAULT 'UTC', conference_properties TEXT,
    is_primary BOOLEAN NOT NULL DEFAULT 0, summary_override TEXT, color_id TEXT,
    background_color TEXT, foreground_color TEXT, hidden BOOLEAN NOT NULL DEFAULT 0,
    selected BOOLEAN NOT NULL DEFAULT 1, default_reminders TEXT, notification_settings TEXT,
    deleted BOOLEAN NOT NULL DEFAULT 0, created_at DATETIME, updated_at DATETIME
);
CREATE UNIQUE INDEX one_primary_calendar ON calendars (user_id) WHERE is_primary = 1;
CREATE TABLE scopes (id TEXT NOT NULL PRIMARY KEY, type TEXT NOT NULL, value TEXT);
CREATE TABLE acls (
    id TEXT NOT NULL PRIMARY KEY, calendar_id TEXT NOT NULL, user_id TEXT, scope_id TEXT NOT NULL,
    role TEXT NOT NULL, etag TEXT, created_at DATETIME, updated_at DATETIME
);
CREATE TABLE watch_channels (
    id TEXT NOT NULL PRIMARY KEY, resource_id TEXT, resource_uri TEXT, resource_type TEXT NOT NULL DEFAULT 'acl',
    calendar_id TEXT NOT NULL DEFAULT '', user_id TEXT, webhook_address TEXT NOT NULL, webhook_token TEXT,
    webhook_type TEXT NOT NULL DEFAULT 'web_hook', params TEXT, created_at DATETIME, expires_at DATETIME,
    last_notification_at DATETIME, is_active TEXT NOT NULL DEFAULT 'true',
    notification_count INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE events (
    event_id TEXT NOT NULL PRIMARY KEY, calendar_id TEXT NOT NULL, user_id TEXT,
    organizer_id TEXT, organizer_email TEXT, organizer_display_name TEXT, organizer_self BOOLEAN,
    recurring_event_id TEXT, summary TEXT, description TEXT, location TEXT,
    start_datetime DATETIME NOT NULL, end_datetime DATETIME NOT NULL, start_timezone TEXT, end_timezone TEXT,
    recurrence TEXT, status TEXT NOT NULL DEFAULT 'confirmed', visibility TEXT NOT NULL DEFAULT 'default',
    color_id TEXT, eventType TEXT NOT NULL DEFAULT 'default', focusTimeProperties JSON,
    guestsCanInviteOthers BOOLEAN NOT NULL DEFAULT 1, guestsCanModify BOOLEAN NOT NULL DEFAULT 0,
    guestsCanSeeOtherGuests BOOLEAN NOT NULL DEFAULT 1, outOfOfficeProperties JSON, sequence INTEGER, source JSON,
    transparency TEXT, iCalUID TEXT, privateCopy BOOLEAN, locked BOOLEAN, hangoutLink TEXT,
    originalStartTime_date DATE, originalStartTime_dateTime DATETIME, originalStartTime_timeZone TEXT,
    created_at DATETIME, updated_at DATETIME
);
CREATE TABLE recurring_events (recurring_event_id TEXT NOT NULL PRIMARY KEY, original_recurrence TEXT);
CREATE TABLE attendees (
    attendees_id TEXT NOT NULL PRIMARY KEY, comment TEXT, displayName TEXT, additionalGuests INTEGER,
    optional BOOLEAN NOT NULL DEFAULT 0, resource BOOLEAN NOT NULL DEFAULT 0,
    responseStatus TEXT NOT NULL DEFAULT 'needsAction', event_id TEXT NOT NULL, user_id TEXT
);
CREATE TABLE attachments (attachment_id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL, file_url TEXT NOT NULL);
CREATE TABLE reminders (
    id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL, method TEXT NOT NULL, minutes INTEGER NOT NULL,
    use_default BOOLEAN NOT NULL DEFAULT 0
);
CREATE TABLE extended_properties (
    id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL, scope TEXT NOT NULL, properties JSON
);
CREATE TABLE conference_data (
    id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL UNIQUE, solution_type TEXT, solution_name TEXT,
    solution_icon_uri TEXT, request_id TEXT, create_solution_type TEXT, status_code TEXT, entry_points JSON,
    notes TEXT, signature TEXT, meeting_uri TEXT, label TEXT
);
CREATE TABLE birthday_properties (
    id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL UNIQUE, type TEXT NOT NULL DEFAULT 'birthday'
);
CREATE TABLE working_location_properties (
    working_location_id TEXT NOT NULL PRIMARY KEY, event_id TEXT NOT NULL, type TEXT NOT NULL, homeOffice JSON,
    customLocationLabel TEXT, officeLocationId TEXT UNIQUE
);
CREATE TABLE office_locations (
    id TEXT NOT NULL PRIMARY KEY, buildingId TEXT, deskId TEXT, floorId TEXT, floorSectionId TEXT,
    label TEXT NOT NULL DEFAULT ''
);
CREATE INDEX attendees_by_event ON attendees (event_id);
CREATE INDEX reminders_by_event ON reminders (event_id);
