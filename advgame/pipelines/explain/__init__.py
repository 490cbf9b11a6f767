"""The job `explain`: why do the later clusters differ?"""
