from tests.support.llm import provider

__all__ = ["provider"]
