"""Trials of both ends of the job: a beat list that becomes a fight, and the cameras that cover one."""
