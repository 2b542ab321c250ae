"""Someone else's rig: its tree of bones, its anatomy, and which bone plays each of a body's joints."""
