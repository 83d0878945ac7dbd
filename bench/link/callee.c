int between(int left, int right);

int between(int left, int right)
{
    return left + right;
}
