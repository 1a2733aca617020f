// Asks before a concept's changes are forgotten. Unless the visitor agrees, it sends no concept.
(revisions, concept, answers) => {
  const agrees = concept && confirm(`Forget all your changes to “${concept}”? This can't be undone.`);
  return [revisions, agrees ? concept : null, answers];
}
