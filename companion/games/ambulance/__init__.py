"""Dingalingaling! The ambulance game."""
