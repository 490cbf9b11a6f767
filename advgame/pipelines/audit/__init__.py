"""The job `audit`: how many rows break this clustering?"""
