// The rules for all JavaScript. `@eslint/js` and `globals` are found through NODE_PATH.
module.exports = [
  require("@eslint/js").configs.recommended,
  {
    languageOptions: { ecmaVersion: 2020, globals: require("globals").node },
    rules: {
      "no-unused-vars": ["error", { argsIgnorePattern: "^_", caughtErrorsIgnorePattern: "^_" }],
    },
  },
  // Every Node.js on the machine parses it, also one that gets no probe.
  { files: ["**/preload.cjs"], languageOptions: { ecmaVersion: 2015 } },
  {
    files: ["**/html/page.js"],
    languageOptions: { ecmaVersion: 2022, globals: require("globals").browser },
  },
];
