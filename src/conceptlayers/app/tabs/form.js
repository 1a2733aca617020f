// Keeps a form's inputs and its value alike. The value outlives the inputs, which the server
// replaces, so a slider that comes back is where it was left. Gradio supplies the free names.

function show() {
  for (const input of element.querySelectorAll("input")) {
    const value = String(props.value[input.name] ?? input.dataset.rest);
    if (input.type === "range") {
      if (!input.matches(":active")) input.value = value;
      input.nextElementSibling.value = input.value;
    } else {
      input.checked = input.value === value;
    }
  }
}

element.addEventListener("input", ({ target }) => {
  if (target.type === "range") target.nextElementSibling.value = target.value;
});

element.addEventListener("change", ({ target }) => {
  const value = target.type === "checkbox" && !target.checked ? target.dataset.off : target.value;
  props.value = { ...props.value, [target.name]: target.type === "radio" ? value : Number(value) };
});

watch(["value", "markup"], show);
show();
