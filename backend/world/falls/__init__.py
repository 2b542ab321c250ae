"""Knock-downs and deaths, played by a rag doll in MuJoCo whose muscles follow PoseGPT and weaken."""
