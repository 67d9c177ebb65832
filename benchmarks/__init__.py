"""Accuracy, time and memory on the practice table: python -m benchmarks"""
