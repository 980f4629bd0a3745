"""A small world of mail, and callers in it. Every reply of a REST method is held to Gmail's discovery document."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import UTC, datetime
from email.message import EmailMessage

from tests.support.discovery import check_gmail_reply
from toolgym.authoring import Start
from toolgym.core.episode import Episode
from toolgym.envs.mail import MailWorld
from toolgym.loading.registry import installed_environment

ANA, BEN, CHEN, DANA = "ana@acme.test", "ben@acme.test", "chen@acme.test", "dana@client.test"
TEAM = "team@acme.test"
NOW, HOUR = int(datetime(2027, 3, 1, 9, tzinfo=UTC).timestamp()), 3_600
MAIL = installed_environment("mail")


def new_world():
    world = MailWorld(NOW)
    world.add_user(f"Ana Silva <{ANA}>", time_zone="Europe/Paris", labels=["Finance"])
    world.add_user(f"Ben Okafor <{BEN}>")
    world.add_user(f"Chen Wei <{CHEN}>")
    world.add_group(TEAM, [ANA, BEN, CHEN])
    return world


def plant(world, subject="Budget", hours_ago=1, **parts):
    """Returns Ana's copy."""
    letter = world.deliver(**{"sender": BEN, "to": ANA, "subject": subject, "at": NOW - hours_ago * HOUR} | parts)
    return world.find(ANA, letter)


def raw(body="Hello.", **headers):
    message = EmailMessage()
    for name, value in ({"To": BEN, "Subject": "Hello"} | headers).items():
        if value is not None:
            message[name.replace("_", "-")] = value
    message.set_content(body)
    return encoded(message.as_bytes())


def encoded(content):
    return urlsafe_b64encode(content).decode()


def decoded(text):
    return urlsafe_b64decode(text).decode()


def headers_in(message):
    return {header["name"].lower(): header["value"] for header in message["payload"]["headers"]}


class Caller:
    def __init__(self, episode, user):
        self.episode, self.user = episode, user

    def attempt(self, tool, **arguments):
        reply = self.episode.call(self.user, tool, arguments)
        result = json.loads(bytes(reply.result))
        if tool.startswith("gmail_") and not reply.error:
            check_gmail_reply(tool, result)
        return result

    def __getattr__(self, tool):
        def call(**arguments):
            result = self.attempt(tool, **arguments)
            assert "error_type" not in result, result
            return result

        return call

    def fails(self, tool, **arguments):
        result = self.attempt(tool, **arguments)
        return result.get("http_status"), result.get("reason")

    def found(self, q=""):
        return [hit.get("subject") for hit in self.messages_list(q=q, maxResults=500)["messages"]]

    def newest(self, q=""):
        return self.messages_list(q=q)["messages"][0]


def callers(world, environment=MAIL):
    """Ana, Ben and Chen, in one episode."""
    episode = Episode(environment, Start(world, ANA, NOW))
    return [Caller(episode, user) for user in (ANA, BEN, CHEN)]
