greeting: hi
replicas: 1
host: ""
token: ""
# A Secret of an earlier release, whose password becomes the token.
copyFrom: ""
