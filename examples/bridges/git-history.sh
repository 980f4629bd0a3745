# Turns an episode's copy of the project into a repository with a past, and with some work not yet committed.
set -e
commit() { git commit --quiet --all --author "$1" --date "$2" --message "$3"; }

git init --quiet --initial-branch main --template ""
git add .
commit "Ana Ruiz <ana@example.com>" 2027-03-01T09:00:00Z "Add the basket"
git branch stable
printf 'currency = EUR\ntax = 21\n' >settings.ini
commit "Ben Okafor <ben@example.com>" 2027-03-02T09:00:00Z "Tidy the settings"
echo "Prices include tax." >>README.md
commit "Chidi Eze <chidi@example.com>" 2027-03-03T09:00:00Z "Mention the tax rate"

echo "exports.count = (prices) => prices.length;" >>lib/basket.js
echo "Run the tests with npm test." >>README.md
echo "Ask Ben about rounding." >scratch.txt
