"""Holds the parts that many families' `train` templates open with. No `test` template may use them."""

# Each of these two comes before a verb. The second makes a question.
PLEASE = "[Please|I'd like you to|I need you to|Do me a favour and|When you get a moment,]"
WOULD_YOU = "[Could you|Would you|Would you please|Any chance you could|Could you pls]"
# Each of these two is a sentence, with which the user takes a warning: before another plan, or before going ahead.
NOTED = "[Thanks for flagging it.|That slipped past me.|Well spotted.|Good thing you asked.|Hm, fair enough.]"
EVEN_SO = "[Fair question.|Thanks for checking.|No need to worry.|That's all right.]"
