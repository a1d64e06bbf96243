"""Methods that give each utterance a label from the codebook."""
