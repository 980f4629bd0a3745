"""Adds a colleague to a scene, for a family that must choose where someone works."""

from toolgym.envs.calendar.company.model import Employee
from toolgym.envs.calendar.company.vocabulary import FIRST_NAMES, LAST_NAMES, Office
from toolgym.envs.calendar.state.records import OWNER, READER, Calendar, User, access_list, weekday_hours
from toolgym.envs.office.company.scene import Scene

HOURS = (9 * 60, 17 * 60)


def hire(scene: Scene, office: Office) -> Employee:
    """Puts someone new into the directory, with an empty calendar and mailbox. The office doesn't affect the dice."""
    world, domain = scene.calendar, scene.company.domain
    taken = " ".join(user.name or "" for user in world.users.values())
    first, last = (
        scene.pick([name for name in names if name.isascii() and name.isalpha() and name not in taken])
        for names in (FIRST_NAMES, LAST_NAMES)
    )
    peer = scene.pick([person for person in scene.company.people if person.manager])
    email, name = f"{first}.{last}@{domain}".lower(), f"{first} {last}"
    user = User(email, name, office.zone, peer.title, peer.team, office.city, peer.manager)
    world.users = {**world.users, email: user}
    acl = access_list({f"user:{email}": OWNER, f"domain:{domain}": READER})
    world.put_calendar(Calendar(email, email, office.zone, email, acl, working_hours=weekday_hours(*HOURS)))
    scene.mail.add_user(f"{name} <{email}>", time_zone=office.zone)
    return Employee(email, first, name, peer.title, peer.team, office, peer.manager, HOURS)
