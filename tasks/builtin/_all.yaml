description: Every built-in task.
note: The bundled tasks and the items of final_appositive are model-written.
# These bring their overall scores. All other built-in tasks follow them.
tasks: [standard, human, prompted]
