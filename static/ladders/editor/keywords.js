// Keys for the parts of a ladder that its own schema leaves open: a JSON Schema, and a request's `params`.

/** @param {Record<string, string>} descriptions */
const described = (descriptions) =>
  Object.fromEntries(Object.entries(descriptions).map(([key, description]) => [key, { description }]));

export const PARAMS = {
  properties: described({
    seed: "Asks for the same reply each time.",
    stop: "A text, or a list of texts, at which the reply ends.",
    top_p: "Sample only from the likeliest tokens that add up to this probability.",
    top_k: "Sample only from this many of the likeliest tokens.",
    min_p: "Leave out tokens that are less likely than this share of the likeliest.",
    frequency_penalty: "Discourages a token more each time that it appears.",
    presence_penalty: "Discourages a token once it has appeared.",
    logit_bias: "Makes tokens more or less likely, by their ids.",
  }),
};

/** @type {{properties: Record<string, object>}} */
export const JSON_SCHEMA = {
  properties: {
    type: {
      description: "The kind of value.",
      enum: ["string", "integer", "number", "boolean", "array", "object"],
    },
    ...described({
      description: "What the value is for. The run form shows an input’s description.",
      default: "The value of an input that the caller leaves out. An input with no default is required.",
      enum: "The values allowed.",
      required: "The keys that an object must have.",
      minimum: "The lowest number allowed.",
      maximum: "The highest number allowed.",
      minLength: "The fewest characters in a string.",
      maxLength: "The most characters in a string.",
      pattern: "A regular expression that a string must match.",
      minItems: "The fewest items in an array.",
      maxItems: "The most items in an array.",
    }),
    additionalProperties: { description: "Whether an object may have other keys.", type: "boolean" },
  },
};
JSON_SCHEMA.properties.items = { description: "The schema of an array’s items.", anyOf: [JSON_SCHEMA] };
JSON_SCHEMA.properties.properties = { description: "A schema for each key.", additionalProperties: JSON_SCHEMA };
