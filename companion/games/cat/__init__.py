"""Save the cat."""
