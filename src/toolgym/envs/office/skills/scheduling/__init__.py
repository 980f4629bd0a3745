"""Scheduling: fit meetings into crowded calendars within a stated number of moves. Every valid plan passes."""

from toolgym.envs.office.skills.scheduling.families import SKILL

__all__ = ["SKILL"]
