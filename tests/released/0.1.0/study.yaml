description: Two tasks of a user's own.
tasks: [agreement.yaml, replies.yaml]
