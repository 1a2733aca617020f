"""Does an attached model find the texts that people say mention a concept, and can it be taught?"""
