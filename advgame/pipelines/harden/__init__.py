"""The job `harden`: which remedy keeps these clusters?"""
