"""How strong the players become, and what each technique is worth."""
