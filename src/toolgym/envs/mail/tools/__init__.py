"""Offers the tools that a model is shown. They take plain fields, and give readable, compact replies."""

from toolgym.envs.mail.tools import reading, writing

COMMON_TOOLS = (
    reading.messages_list,
    reading.threads_get,
    writing.messages_send,
    writing.drafts_create,
    writing.messages_modify,
)
TOOLS = (
    *COMMON_TOOLS,
    reading.messages_get,
    reading.attachments_get,
    reading.messages_wait,
    writing.drafts_update,
    writing.drafts_send,
    writing.drafts_delete,
    reading.labels_list,
    writing.labels_create,
)
