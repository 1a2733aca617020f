// Fetches the visitor's model, hands it to the browser as a file, and returns what to say then.
async (revisions) => {
  const body = new URLSearchParams({ revisions });
  const request = { method: "POST", body, headers: { "X-Conceptlayers": "page" } };
  const response = await fetch("download", request).catch(() => null);
  if (!response) return '<p class="message problem">The server does not answer.</p>';
  if (!response.ok) return response.text();
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await response.blob());
  link.download = "model.zip";
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  return "";
}
