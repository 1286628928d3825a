import js from "@eslint/js";

export default [
    js.configs.recommended,
    {
        files: ["tests/**/*.mjs"],
        languageOptions: {
            globals: {
                document: false,
                process: false,
                requestAnimationFrame: false,
                performance: false,
                console: false,
            },
        },
    },
    // The page's scripts share one scope, whose names the type checker follows.
    {
        files: ["host/web/page/*.js"],
        languageOptions: { sourceType: "script" },
        rules: { "no-undef": "off", "no-unused-vars": ["error", { vars: "local" }] },
    },
];
