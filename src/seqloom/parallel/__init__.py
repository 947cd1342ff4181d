"""Threads, processes and Ray, each as a map that keeps its results in order."""
