import js from "@eslint/js";
import globals from "globals";

const MARKUP = "/^(innerHTML|outerHTML|insertAdjacentHTML)$/";

export default [
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "prefer-const": "error",
            "max-lines-per-function": ["error", 70],
            "no-restricted-syntax": [
                "error",
                {
                    selector: `Identifier[name=${MARKUP}]`,
                    message: "Text from a trace stays text.",
                },
            ],
        },
    },
    { files: ["page/**"], languageOptions: { globals: globals.browser } },
    { files: ["tests/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
