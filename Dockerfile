FROM python:3.12-slim
WORKDIR /app
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN pip install --no-cache-dir -c constraints.txt . && useradd --uid 1000 toolgym
USER toolgym
EXPOSE 7860
CMD ["toolgym", "serve", "--host", "0.0.0.0", "--port", "7860", "--public"]
